// One level of ADM's Daubechies-2 transform. The includer defines SCALE, DEPTH, RUN and SLOW_LONG_PRODUCTS.

// The input columns under a run of outputs: output j reads 2j - 1 to 2j + 2.
const int SPAN = 2 * RUN + 2;
const ivec4 LOW_PASS = ivec4(15826, 27411, 7345, -4240);
const ivec4 HIGH_PASS = ivec4(-4240, -7345, 27411, -15826);
const int LOW_PASS_GAIN = 46342;
const int VERTICAL_SHIFT = SCALE == 0 ? DEPTH : SCALE == 1 ? 0 : 16;
const int HORIZONTAL_SHIFT = SCALE % 2 == 0 ? 16 : 15;

// `detail` holds the horizontal, vertical and diagonal bands.
struct Bands {
    int approximation;
    ivec3 detail;
};

// ADM's edges: the first sample is not repeated, the last one is.
int mirrorUnevenly(int index, int size) {
    int positive = abs(index);
    return max(min(positive, 2 * size - 1 - positive), 0);
}

int convolve32(ivec4 taps, ivec4 samples, int bias, int shift) {
    ivec4 terms = taps * samples;
    return (bias + ((1 << shift) >> 1) + terms.x + terms.y + terms.z + terms.w) >> shift;
}

// For a shift of 15 or 16.
int convolve64(ivec4 taps, ivec4 samples, int shift) {
    if (SLOW_LONG_PRODUCTS) {
        // With a signed low half, the sum of its products fits 32 bits.
        ivec4 low = bitfieldExtract(samples, 0, 16), high = (samples >> 16) - (low >> 31);
        return (convolve32(taps, high, 0, 0) << (16 - shift)) + convolve32(taps, low, 0, shift);
    }
    i64vec4 terms = i64vec4(taps) * i64vec4(samples);
    return int((((1 << shift) >> 1) + terms.x + terms.y + terms.z + terms.w) >> shift);
}

// Low pass in x, high pass in y.
ivec2 splitVertically(ivec4 samples) {
    if (SCALE > 1) {
        return ivec2(convolve64(LOW_PASS, samples, VERTICAL_SHIFT), convolve64(HIGH_PASS, samples, VERTICAL_SHIFT));
    }
    // Scale 0 centres the samples on zero.
    int bias = SCALE == 0 ? -LOW_PASS_GAIN * (1 << (DEPTH - 1)) : 0;
    return ivec2(convolve32(LOW_PASS, samples, bias, VERTICAL_SHIFT), convolve32(HIGH_PASS, samples, 0, VERTICAL_SHIFT));
}

int convolveHorizontally(ivec4 taps, ivec4 samples) {
    return SCALE == 0 ? convolve32(taps, samples, 0, HORIZONTAL_SHIFT) : convolve64(taps, samples, HORIZONTAL_SHIFT);
}

// Replaces the columns just outside the picture. Column 0 of the span is `firstX`.
void mirrorColumns(int firstX, int width, inout ivec2 columns[SPAN]) {
    [[dont_flatten]] if (firstX < 0 || firstX + SPAN > width) {
        [[unroll]] for (int i = 0; i < SPAN; i++) {
            int x = firstX + i;
            columns[i] = x == -1 ? columns[min(i + 2, SPAN - 1)]
                : x == width ? columns[max(i - 1, 0)]
                : x == width + 1 ? columns[max(i - 3, 0)]
                : columns[i];
        }
    }
}

// `columns` come from splitVertically.
void splitHorizontally(ivec2 columns[SPAN], int firstX, int width, out Bands bands[RUN]) {
    mirrorColumns(firstX, width, columns);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        ivec4 low, high;
        [[unroll]] for (int tap = 0; tap < 4; tap++) {
            low[tap] = columns[2 * i + tap].x;
            high[tap] = columns[2 * i + tap].y;
        }
        bands[i].approximation = convolveHorizontally(LOW_PASS, low);
        bands[i].detail = ivec3(
            convolveHorizontally(LOW_PASS, high), convolveHorizontally(HIGH_PASS, low), convolveHorizontally(HIGH_PASS, high));
    }
}
