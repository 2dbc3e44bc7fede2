// Positive IEEE doubles in integers, for the rare pixels whose result depends on how libvmaf's
// doubles round. Many GPUs have no fp64.

const int DOUBLE_BITS = 53;
const int FLOAT_BITS = 24;
// Spare bits that sums and quotients carry until they are rounded.
const int GUARD_BITS = 9;

// mantissa * 2^exponent, with DOUBLE_BITS bits in the mantissa.
struct SoftF64 {
    uint64_t mantissa;
    int exponent;
};

int bitLength(uint64_t value) {
    uint high = uint(value >> 32);
    return 1 + (high != 0 ? 32 + findMSB(high) : findMSB(uint(value)));
}

// value * 2^exponent, rounded to `bits` bits, ties to even. The value is not zero.
SoftF64 roundSoftF64(uint64_t value, int exponent, int bits) {
    int dropped = bitLength(value) - bits;
    if (dropped > 0) {
        uint64_t odd = (value >> dropped) & 1;
        value = (value + (1ul << (dropped - 1)) - 1 + odd) >> dropped;
        exponent += dropped;
    }
    int spare = DOUBLE_BITS - bitLength(value);
    return SoftF64(spare >= 0 ? value << spare : value >> 1, exponent - spare);
}

SoftF64 toSoftF64(uint value) {
    return roundSoftF64(value, 0, DOUBLE_BITS);
}

// The integer part, held at the largest uint.
uint truncateSoftF64(SoftF64 x) {
    return x.exponent > 32 - DOUBLE_BITS ? ~0u : uint(x.mantissa >> min(-x.exponent, 63));
}

bool isLess(SoftF64 x, SoftF64 y) {
    return x.exponent != y.exponent ? x.exponent < y.exponent : x.mantissa < y.mantissa;
}

// Bits shifted out are remembered in the lowest one, which is enough to round correctly.
uint64_t shiftSticky(uint64_t value, int shift) {
    uint64_t kept = value >> min(shift, 63);
    return kept | uint64_t((kept << min(shift, 63)) != value);
}

uint64_t alignTo(SoftF64 x, SoftF64 larger) {
    return shiftSticky(x.mantissa << GUARD_BITS, larger.exponent - x.exponent);
}

SoftF64 addSoftF64(SoftF64 larger, SoftF64 smaller) {
    uint64_t sum = (larger.mantissa << GUARD_BITS) + alignTo(smaller, larger);
    return roundSoftF64(sum, larger.exponent - GUARD_BITS, DOUBLE_BITS);
}

SoftF64 subtractSoftF64(SoftF64 larger, SoftF64 smaller) {
    uint64_t difference = (larger.mantissa << GUARD_BITS) - alignTo(smaller, larger);
    return roundSoftF64(difference, larger.exponent - GUARD_BITS, DOUBLE_BITS);
}

SoftF64 multiplySoftF64(SoftF64 x, SoftF64 y) {
    // The 106-bit product keeps its top 62 bits.
    const int DROPPED = 44;
    uint64_t xLow = uint(x.mantissa), xHigh = x.mantissa >> 32;
    uint64_t yLow = uint(y.mantissa), yHigh = y.mantissa >> 32;
    uint64_t low = xLow * yLow;
    uint64_t middle = xLow * yHigh + xHigh * yLow + (low >> 32);
    uint64_t product = ((xHigh * yHigh) << (64 - DROPPED)) + (middle >> (DROPPED - 32));
    bool inexact = uint(low) != 0 || (middle << (96 - DROPPED)) != 0;
    return roundSoftF64(product | uint64_t(inexact), x.exponent + y.exponent + DROPPED, DOUBLE_BITS);
}

SoftF64 divideSoftF64(SoftF64 x, SoftF64 y) {
    const int QUOTIENT_BITS = DOUBLE_BITS + 3;
    uint64_t quotient = 0, remainder = x.mantissa;
    [[dont_unroll]] for (int bit = 0; bit < QUOTIENT_BITS; bit++) {
        bool fits = remainder >= y.mantissa;
        quotient = (quotient << 1) | uint64_t(fits);
        remainder = (fits ? remainder - y.mantissa : remainder) << 1;
    }
    return roundSoftF64(quotient | uint64_t(remainder != 0), x.exponent - y.exponent - QUOTIENT_BITS + 1, DOUBLE_BITS);
}
