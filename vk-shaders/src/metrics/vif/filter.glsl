// VIF's Gaussian filters, exact in 32-bit arithmetic.
// The includer defines RUN: the outputs that one invocation computes from a window of samples held in registers.

const int TAP_BITS = 16;
const int MAX_RADIUS = 8;
const int WINDOW = RUN + 2 * MAX_RADIUS;

// From the centre outwards, for each scale. Each filter sums to 2^TAP_BITS.
const uint TAPS[4][MAX_RADIUS + 1] = {
    { 7784, 7455, 6547, 5274, 3896, 2640, 1640, 935, 489 },
    { 14692, 12590, 7925, 3663, 1244, 0, 0, 0, 0 },
    { 26386, 16004, 3571, 0, 0, 0, 0, 0, 0 },
    { 43728, 10904, 0, 0, 0, 0, 0, 0, 0 },
};

uint tapAt(int scale, int offset) {
    return abs(offset) <= MAX_RADIUS ? TAPS[scale][min(abs(offset), MAX_RADIUS)] : 0;
}

// The filter of `scale` around window[centre], modulo 2^32.
uint blur(uint window[WINDOW], int centre, int scale) {
    uint sum = TAPS[scale][0] * window[centre];
    [[unroll]] for (int distance = 1; distance <= MAX_RADIUS; distance++) {
        if (distance <= MAX_RADIUS >> scale) {
            sum += TAPS[scale][distance] * (window[centre - distance] + window[centre + distance]);
        }
    }
    return sum;
}

// The filter of the words' low (x) and high (y) halves. Both fit 32 bits, so the low one is what
// remains of the wrapped whole. That spares 64-bit multiplies, which are three times as slow.
uvec2 blurHalves(uint window[WINDOW], int centre, int scale) {
    uint highHalves[WINDOW];
    [[unroll]] for (int i = 0; i < WINDOW; i++) {
        highHalves[i] = window[i] >> 16;
    }
    uint high = blur(highHalves, centre, scale);
    return uvec2(blur(window, centre, scale) - (high << 16), high);
}

uint roundShift(uint value, int shift) {
    return (value + ((1 << shift) >> 1)) >> shift;
}

// The 48-bit filter of whole words from those of their halves, rounded and shifted by at most 16.
uint joinHalves(uvec2 halves, int shift) {
    return (halves.y << (16 - shift)) + roundShift(halves.x, shift);
}

uint blurWide(uint window[WINDOW], int centre, int scale, int shift) {
    return joinHalves(blurHalves(window, centre, scale), shift);
}

uint packRounded(uvec2 pair, int shift) {
    return roundShift(pair.x, shift) | (roundShift(pair.y, shift) << 16);
}
