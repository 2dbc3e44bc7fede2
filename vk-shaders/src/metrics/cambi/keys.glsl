// A pixel's banding as a sort key, and the state of the search for a scale's k-th largest key.

// Banding is zero or a float from 1/2 up to 2^14, so four bits of exponent are enough.
const int MANTISSA_BITS = 23;
const uint KEY_BIAS = 125u << MANTISSA_BITS;
// Three digits make a key. Mirrored in pooling.rs, with `Selection`.
const int DIGIT_BITS = 9, DIGITS = 3;
const int BINS = 1 << DIGIT_BITS;

layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Selection {
    // The digits found so far. Zero after the first digit means that the key itself is zero.
    uint prefix;
    // How many keys start with larger digits.
    uint larger;
    // Of the keys that start with the prefix, how many have each next digit. Zero keys are left out.
    // There are BINS. If that were said here, glslc would give a shared array of that length this stride, which is invalid.
    uint bins[];
};

uint toKey(float banding) {
    return banding == 0 ? 0 : floatBitsToUint(banding) - KEY_BIAS;
}

// The banding in units of 2^-24, which is exact and below 2^38.
uint64_t toFixedPoint(uint key) {
    uint mantissa = bitfieldExtract(key, 0, MANTISSA_BITS) | 1u << MANTISSA_BITS;
    return key == 0 ? 0ul : uint64_t(mantissa) << ((key >> MANTISSA_BITS) - 1);
}
