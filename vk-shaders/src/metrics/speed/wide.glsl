// Pairs of floats in place of the C's doubles.
// Vulkan rounds only sums and products correctly, and need not fuse fma(), so all is built on those.

const int FRACTION_BITS = 23;

// The value is high + low, of about 46 bits, and `high` is the float nearest to it.
struct Wide {
    float high;
    float low;
};

Wide widen(float value) {
    return Wide(value, 0);
}

Wide negate(Wide x) {
    return Wide(-x.high, -x.low);
}

// Knuth's.
Wide exactSum(float a, float b) {
    precise float sum = a + b;
    precise float fromB = sum - a;
    precise float error = (a - (sum - fromB)) + (b - fromB);
    return Wide(sum, error);
}

Wide normalise(float larger, float smaller) {
    precise float sum = larger + smaller;
    precise float error = smaller - (sum - larger);
    return Wide(sum, error);
}

// The first 12 of a float's 24 bits. Products of such halves are exact.
float upperHalf(float value) {
    return uintBitsToFloat(floatBitsToUint(value) & 0xfffff000u);
}

// Dekker's.
Wide exactProduct(float a, float b) {
    precise float aUpper = upperHalf(a), aLower = a - aUpper;
    precise float bUpper = upperHalf(b), bLower = b - bUpper;
    precise float product = a * b;
    precise float error = aUpper * bUpper - product + aUpper * bLower + aLower * bUpper + aLower * bLower;
    return Wide(product, error);
}

Wide add(Wide x, Wide y) {
    Wide sum = exactSum(x.high, y.high);
    precise float rest = sum.low + (x.low + y.low);
    return normalise(sum.high, rest);
}

Wide multiply(Wide x, Wide y) {
    Wide product = exactProduct(x.high, y.high);
    precise float rest = product.low + (x.high * y.low + x.low * y.high);
    return normalise(product.high, rest);
}

// target - a * b, where the two nearly cancel.
float residual(float target, float a, float b) {
    Wide product = exactProduct(a, b);
    precise float difference = target - product.high - product.low;
    return difference;
}

Wide divide(Wide x, Wide y) {
    precise float reciprocal = 1 / y.high;
    precise float estimate = x.high * reciprocal;
    precise float correction = (residual(x.high, estimate, y.high) + (x.low - estimate * y.low)) * reciprocal;
    return normalise(estimate, correction);
}

// Good to about 1e-11. NaN unless x is positive.
Wide wideLog2(Wide x) {
    const Wide TWO_OVER_LN2 = Wide(2.885390043258667, 3.851926067000022e-8);
    const Wide THIRD = Wide(0.3333333432674408, -9.934107758624577e-9);
    const int ROOT_HALF_BITS = 0x3f3504f3;
    const uint NAN_BITS = 0x7fc00000u;

    // With the mantissa m within a factor of root 2 of one, ln m = 2 atanh((m - 1) / (m + 1)) converges fast.
    int exponent = (floatBitsToInt(x.high) - ROOT_HALF_BITS) >> FRACTION_BITS;
    float scale = intBitsToFloat(floatBitsToInt(1.0) - (exponent << FRACTION_BITS));
    precise Wide mantissa = Wide(x.high * scale, x.low * scale);
    Wide z = divide(add(mantissa, widen(-1)), add(mantissa, widen(1)));
    Wide square = multiply(z, z);
    float s = square.high;
    precise float tail = s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11 + s * (1.0 / 13)))));
    Wide series = add(widen(1), multiply(square, add(THIRD, widen(tail))));
    Wide logarithm = add(widen(exponent), multiply(multiply(z, series), TWO_OVER_LN2));
    return x.high > 0 ? logarithm : widen(uintBitsToFloat(NAN_BITS));
}
