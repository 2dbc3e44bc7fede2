// libvmaf's fixed-point logarithm, from the table that vif/log2.rs compresses.

const int LOG2_ONE = 2048;
// The table has an entry for each value of the top 13 bits, of which the first is always set.
const int LOG2_INDEX_SHIFT = 19;
const int LOG2_ENTRIES = 1 << 12;

// For values of at least 2^15.
uint log2Fixed(Address table, uint value) {
    int exponent = findMSB(value);
    uint normalised = value << (31 - exponent);
    uint entry = In32(table - 4 * LOG2_ENTRIES + 4 * (normalised >> LOG2_INDEX_SHIFT)).value;
    return exponent * LOG2_ONE + ((normalised + entry) >> LOG2_INDEX_SHIFT);
}
