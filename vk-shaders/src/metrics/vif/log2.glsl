// libvmaf's fixed-point logarithm, from the table that vif/log2.rs compresses.

const int LOG2_ONE = 2048;
// The table has an entry for each value of the 12 bits after the leading one.
const int LOG2_INDEX_SHIFT = 20;

// For values of at least 2^15.
uint log2Fixed(Address table, uint value) {
    int exponent = findMSB(value);
    uint mantissa = uint((uint64_t(value) << 32) >> exponent);
    uint entry = In32(table + 4 * (mantissa >> LOG2_INDEX_SHIFT)).value;
    return exponent * LOG2_ONE + ((mantissa + entry) >> LOG2_INDEX_SHIFT);
}
