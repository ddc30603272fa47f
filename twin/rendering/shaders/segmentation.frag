#version 330 core
out vec4 colour;

// The triangle's number plus one, a byte to a channel; black is the background.
void main() {
    int number = gl_PrimitiveID + 1;
    colour = vec4(number & 255, (number >> 8) & 255, (number >> 16) & 255, 255) / 255.0;
}
