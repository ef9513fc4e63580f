#version 330
// Darkens the lit skin by details that are finer than the mesh.

uniform sampler2D finish; // lines that every face has; hair; wrinkles; spots

in vec3 code;
in vec3 amounts;
in vec2 texel;

out vec4 pixel;

void main() {
    vec4 detail = texture(finish, texel);
    vec3 shown = detail.gba * max(amounts, 0.0);
    vec3 density = shown.x * vec3(0.95, 1.03, 1.08)
        + (2.0 * detail.r + shown.y + shown.z) * vec3(0.9, 1.08, 1.12);
    pixel = vec4(code / (1.0 + density), 1.0);
}
