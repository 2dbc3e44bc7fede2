// libvmaf's fixed-point logarithm, from the table that vif/log2.rs compresses.

const int LOG2_ONE = 2048;
// The logarithm looks at a value's top 16 bits, of which the first is always set.
const int LOG2_INPUT_BITS = 15;
const int LOG2_BLOCK_BITS = 3;
const int LOG2_TABLE_QUADS = (1 << (LOG2_INPUT_BITS - LOG2_BLOCK_BITS)) / 8;

// Look-ups are scattered, which shared memory serves far better than the cache.
shared uvec4 log2Table[LOG2_TABLE_QUADS];

// A barrier must come between this and the first log2Fixed.
void loadLog2Table(Address table) {
    for (uint quad = gl_LocalInvocationIndex; quad < LOG2_TABLE_QUADS; quad += gl_WorkGroupSize.x) {
        log2Table[quad] = In128(table + 16 * quad).value;
    }
}

// For values of at least 2^15.
uint log2Fixed(uint value) {
    int exponent = findMSB(value);
    uint mantissa = bitfieldExtract(value, exponent - LOG2_INPUT_BITS, LOG2_INPUT_BITS);
    uint block = mantissa >> LOG2_BLOCK_BITS;
    uint entry = bitfieldExtract(log2Table[block / 8][block / 2 % 4], int(block % 2) * 16, 16);
    return exponent * LOG2_ONE + ((mantissa + (1 << LOG2_BLOCK_BITS) - entry) >> LOG2_BLOCK_BITS);
}
