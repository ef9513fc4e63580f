#version 330
// Anti-aliases: each bilinear tap is the mean of 2×2 pixels of the large image.

uniform sampler2D large;
uniform int taps; // along each side of a pixel
uniform vec2 image_px;

out vec4 pixel;

void main() {
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < taps * taps; tap++) {
        vec2 offset = (vec2(tap % taps, tap / taps) + 0.5) / float(taps) - 0.5;
        sum += textureLod(large, (gl_FragCoord.xy + offset) / image_px, 0.0);
    }
    pixel = sum / float(taps * taps);
}
