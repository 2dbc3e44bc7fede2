// Reading a plane of the store. The includer defines DEPTH.

const int SAMPLE_BYTES = DEPTH > 8 ? 2 : 1;

// Mirrors `KernelPlane` in metrics/planner.rs.
struct Plane {
    int width;
    int height;
    int stride;
};

uvec4 unpackBytes(uint word) {
    return uvec4(word & 0xff, bitfieldExtract(word, 8, 8), bitfieldExtract(word, 16, 8), word >> 24);
}

uvec4 unpackHalves(uvec2 words) {
    return uvec4(words.x & 0xffff, words.x >> 16, words.y & 0xffff, words.y >> 16);
}

// Where in a row the four samples from x start, x being a multiple of 4.
// A quad outside the row reads a neighbour, for the caller to discard.
uint quadOffset(Plane plane, int x) {
    return clamp(x * SAMPLE_BYTES, 0, plane.stride - 4 * SAMPLE_BYTES);
}

ivec4 loadQuad(Address at) {
    return ivec4(SAMPLE_BYTES == 1 ? unpackBytes(In32(at).value) : unpackHalves(In64(at).value));
}

// Reflects about the edges, so the first and last samples are repeated. Farther out, any valid index.
ivec2 mirrorAtEdges(ivec2 index, ivec2 size) {
    ivec2 positive = max(index, -1 - index);
    return max(min(positive, 2 * size - 1 - positive), 0);
}

ivec2 sizeOf(Plane plane) {
    return ivec2(plane.width, plane.height);
}

bool isWithin(Plane plane, ivec2 at) {
    return all(lessThan(uvec2(at), uvec2(sizeOf(plane))));
}

// Reflects about the first and last samples. Farther out than one reflection, any valid index.
int mirror(int index, int size) {
    int positive = abs(index);
    return max(min(positive, 2 * size - 2 - positive), 0);
}
