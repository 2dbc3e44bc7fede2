// Pairs of floats in place of the C's doubles.
// Vulkan rounds only sums and products correctly, and need not fuse fma(), so all is built on those.
// Never call these in an [[unroll]] loop, where glslc's optimiser drops `precise`.

// An includer may define this as a constant that `fuses_products` in metrics/wide.rs decides.
#ifndef FUSED_PRODUCTS
#define FUSED_PRODUCTS false
#endif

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

// What rounding took from `product`, which is a * b, by Dekker's method.
float splitProductError(float a, float b, float product) {
    precise float aUpper = upperHalf(a), aLower = a - aUpper;
    precise float bUpper = upperHalf(b), bLower = b - bUpper;
    precise float error = aUpper * bUpper - product + aUpper * bLower + aLower * bUpper + aLower * bLower;
    return error;
}

Wide exactProduct(float a, float b) {
    precise float product = a * b;
    precise float error = FUSED_PRODUCTS ? fma(a, b, -product) : splitProductError(a, b, product);
    return Wide(product, error);
}

// A loose result has the same value, but `high` may be a few steps from the nearest float.
Wide looseSum(Wide x, Wide y) {
    Wide sum = exactSum(x.high, y.high);
    precise float rest = sum.low + (x.low + y.low);
    return Wide(sum.high, rest);
}

Wide looseProduct(Wide x, float y) {
    Wide product = exactProduct(x.high, y);
    return Wide(product.high, fma(x.low, y, product.low));
}

Wide looseProduct(Wide x, Wide y) {
    Wide product = looseProduct(x, y.high);
    return Wide(product.high, fma(x.high, y.low, product.low));
}

Wide tighten(Wide x) {
    return normalise(x.high, x.low);
}

// The nearest float, even to a loose value.
float narrow(Wide x) {
    precise float value = x.high + x.low;
    return value;
}

Wide add(Wide x, Wide y) {
    return tighten(looseSum(x, y));
}

Wide multiply(Wide x, Wide y) {
    return tighten(looseProduct(x, y));
}

// x - y, where the two nearly cancel.
float gap(Wide x, Wide y) {
    precise float difference = (x.high - y.high) + (x.low - y.low);
    return difference;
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

// Loose. x is positive.
Wide wideRoot(Wide x) {
    precise float reciprocal = inversesqrt(x.high), estimate = x.high * reciprocal;
    return Wide(estimate, gap(x, exactProduct(estimate, estimate)) * (0.5 * reciprocal));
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
