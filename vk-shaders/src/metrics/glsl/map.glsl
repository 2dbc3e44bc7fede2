// Adding to the cells of a map's layer. The includer defines MAP_CONSTANTS, its first free constant's id.
// Mirrors `with_layer` in metrics/map.rs. Without a layer, all code that depends on HAS_MAP is compiled away.

layout(constant_id = MAP_CONSTANTS) const uint MAP_COLUMNS = 0;
layout(constant_id = MAP_CONSTANTS + 1) const uint MAP_SHIFT = 0;
layout(constant_id = MAP_CONSTANTS + 2) const uint MAP_TERMS = 0;
layout(constant_id = MAP_CONSTANTS + 3) const uint MAP_OFFSET = 0;

const bool HAS_MAP = MAP_COLUMNS > 0;

layout(buffer_reference, buffer_reference_align = 8) buffer CellSum { uint low; uint high; };

// A float below 2^31, in parts of 2^32 and rounded up, so that the least error has a place. NVIDIA's driver takes
// the low half of a conversion to 64 bits from one to 32, which saturates.
int64_t toMapUnits(float value) {
    precise float high = floor(value), low = ceil((value - high) * 4294967296.0);
    return int64_t(packUint2x32(uvec2(low, high)));
}

// 64-bit atomics are optional in Vulkan, so the carry is passed on by hand.
void addToMap(Job job, ivec2 position, int term, int64_t value) {
    uvec2 cell = uvec2(position) >> MAP_SHIFT, words = unpackUint2x32(uint64_t(value));
    CellSum sum = CellSum(job.sums + (MAP_OFFSET + 8 * ((cell.y * MAP_COLUMNS + cell.x) * MAP_TERMS + term)));
    if (words.x != 0 && atomicAdd(sum.low, words.x) > ~words.x) {
        words.y++;
    }
    if (words.y != 0) {
        atomicAdd(sum.high, words.y);
    }
}
