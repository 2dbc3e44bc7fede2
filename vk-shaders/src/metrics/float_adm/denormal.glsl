// Floats of zero or more, held as bits so that no GPU flushes the denormal ones.
// They matter: the 20th root of one is about 0.01.

// A lifted value counts steps of the smallest denormal.
const uint LIFT = 149;
const uint SMALLEST_NORMAL = 1 << 23;
// From 2^-100 up, adding a denormal changes nothing.
const uint TINY_EXPONENT = 100;
const uint TINY = (127 - TINY_EXPONENT) * SMALLEST_NORMAL;

float lift(uint bits) {
    return bits < SMALLEST_NORMAL ? float(bits) : uintBitsToFloat(bits + LIFT * SMALLEST_NORMAL);
}

uint lower(float lifted) {
    return lifted < float(SMALLEST_NORMAL) ? uint(roundEven(lifted)) : floatBitsToUint(lifted) - LIFT * SMALLEST_NORMAL;
}

uint addBits(uint x, uint y) {
    precise float sum = uintBitsToFloat(x) + uintBitsToFloat(y);
    return max(x, y) < TINY ? lower(lift(x) + lift(y)) : floatBitsToUint(sum);
}

uint powerBits(float x, float power) {
    if (x == 0.0) {
        return 0;
    }
    float exponent = power * log2(x);
    return exponent < -float(TINY_EXPONENT) ? lower(exp2(exponent + float(LIFT))) : floatBitsToUint(exp2(exponent));
}
