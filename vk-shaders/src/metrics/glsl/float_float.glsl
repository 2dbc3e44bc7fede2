// Pairs of floats in place of the C's doubles.
// Vulkan rounds only sums and products correctly, and need not fuse fma(), so all is built on those.
// Never call these in an [[unroll]] loop, where glslc's optimiser drops `precise`.

// An includer may define this as a constant that `fuses_products` in metrics/float_float.rs decides.
#ifndef FUSED_PRODUCTS
#define FUSED_PRODUCTS false
#endif

const int FRACTION_BITS = 23;

// The value is high + low, of about 46 bits, and `high` is the float nearest to it.
struct FloatFloat {
    float high;
    float low;
};

FloatFloat widen(float value) {
    return FloatFloat(value, 0);
}

FloatFloat negate(FloatFloat x) {
    return FloatFloat(-x.high, -x.low);
}

// Knuth's.
FloatFloat exactSum(float a, float b) {
    precise float sum = a + b;
    precise float fromB = sum - a;
    precise float error = (a - (sum - fromB)) + (b - fromB);
    return FloatFloat(sum, error);
}

FloatFloat normalise(float larger, float smaller) {
    precise float sum = larger + smaller;
    precise float error = smaller - (sum - larger);
    return FloatFloat(sum, error);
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

FloatFloat exactProduct(float a, float b) {
    precise float product = a * b;
    precise float error = FUSED_PRODUCTS ? fma(a, b, -product) : splitProductError(a, b, product);
    return FloatFloat(product, error);
}

// A loose result has the same value, but `high` may be a few steps from the nearest float.
FloatFloat looseSum(FloatFloat x, FloatFloat y) {
    FloatFloat sum = exactSum(x.high, y.high);
    precise float rest = sum.low + (x.low + y.low);
    return FloatFloat(sum.high, rest);
}

FloatFloat looseProduct(FloatFloat x, float y) {
    FloatFloat product = exactProduct(x.high, y);
    return FloatFloat(product.high, fma(x.low, y, product.low));
}

FloatFloat looseProduct(FloatFloat x, FloatFloat y) {
    FloatFloat product = looseProduct(x, y.high);
    return FloatFloat(product.high, fma(x.high, y.low, product.low));
}

FloatFloat tighten(FloatFloat x) {
    return normalise(x.high, x.low);
}

// The nearest float, even to a loose value.
float narrow(FloatFloat x) {
    precise float value = x.high + x.low;
    return value;
}

FloatFloat add(FloatFloat x, FloatFloat y) {
    return tighten(looseSum(x, y));
}

FloatFloat multiply(FloatFloat x, FloatFloat y) {
    return tighten(looseProduct(x, y));
}

// x - y, where the two nearly cancel.
float gap(FloatFloat x, FloatFloat y) {
    precise float difference = (x.high - y.high) + (x.low - y.low);
    return difference;
}

// target - a * b, where the two nearly cancel.
float residual(float target, float a, float b) {
    FloatFloat product = exactProduct(a, b);
    precise float difference = target - product.high - product.low;
    return difference;
}

FloatFloat divide(FloatFloat x, FloatFloat y) {
    precise float reciprocal = 1 / y.high;
    precise float estimate = x.high * reciprocal;
    precise float correction = (residual(x.high, estimate, y.high) + (x.low - estimate * y.low)) * reciprocal;
    return normalise(estimate, correction);
}

// Loose. x is positive.
FloatFloat floatFloatRoot(FloatFloat x) {
    precise float reciprocal = inversesqrt(x.high), estimate = x.high * reciprocal;
    return FloatFloat(estimate, gap(x, exactProduct(estimate, estimate)) * (0.5 * reciprocal));
}

// Good to about 1e-11. NaN unless x is positive.
FloatFloat floatFloatLog2(FloatFloat x) {
    const FloatFloat TWO_OVER_LN2 = FloatFloat(2.885390043258667, 3.851926067000022e-8);
    const FloatFloat THIRD = FloatFloat(0.3333333432674408, -9.934107758624577e-9);
    const int ROOT_HALF_BITS = 0x3f3504f3;
    const uint NAN_BITS = 0x7fc00000u;

    // With the mantissa m within a factor of root 2 of one, ln m = 2 atanh((m - 1) / (m + 1)) converges fast.
    int exponent = (floatBitsToInt(x.high) - ROOT_HALF_BITS) >> FRACTION_BITS;
    float scale = intBitsToFloat(floatBitsToInt(1.0) - (exponent << FRACTION_BITS));
    precise FloatFloat mantissa = FloatFloat(x.high * scale, x.low * scale);
    FloatFloat z = divide(add(mantissa, widen(-1)), add(mantissa, widen(1)));
    FloatFloat square = multiply(z, z);
    float s = square.high;
    precise float tail = s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11 + s * (1.0 / 13)))));
    FloatFloat series = add(widen(1), multiply(square, add(THIRD, widen(tail))));
    FloatFloat logarithm = add(widen(exponent), multiply(multiply(z, series), TWO_OVER_LN2));
    return x.high > 0 ? logarithm : widen(uintBitsToFloat(NAN_BITS));
}
