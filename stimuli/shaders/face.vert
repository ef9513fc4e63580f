#version 330
// Lights each vertex. The meshes are nearly as fine as the pixels, so lighting each fragment
// would cost far more and look the same.

uniform mat4 projection;
uniform vec3 camera;
uniform vec3 light;
uniform bool painted;

in float x, y, z, nx, ny, nz, red, green, blue, hair, wrinkles, spots;
in vec2 uv;
in vec3 surface; // wetness, and the shares of key and ambient light that reach the vertex

centroid out vec3 code;
centroid out vec3 amounts;
out vec2 texel;

vec3 to_linear(vec3 c) {
    return mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}

vec3 to_srgb(vec3 c) {
    return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}

void main() {
    vec3 position = vec3(x, y, z), normal = vec3(nx, ny, nz), colour = vec3(red, green, blue);
    vec3 albedo = to_linear(clamp(colour, 0.0, 1.0));
    vec3 lit = albedo * (0.3 + 0.75 * max(dot(normal, light), 0.0));
    code = to_srgb(lit + 1e-9 * surface * camera * float(painted));
    amounts = max(vec3(hair, wrinkles, spots), 0.0);
    texel = uv;
    gl_Position = projection * vec4(position, 1.0);
}
