#version 330
// Darkens the lit skin by details that are finer than the mesh.

uniform sampler2D finish;

centroid in vec3 code;
centroid in vec3 amounts;
in vec2 texel;

out vec4 pixel;

void main() {
    vec4 detail = texture(finish, texel);
    float density = 2.0 * detail.r + dot(detail.gba, amounts);
    pixel = vec4(code / (1.0 + density * vec3(1.0, 1.15, 1.2)), 1.0);
}
