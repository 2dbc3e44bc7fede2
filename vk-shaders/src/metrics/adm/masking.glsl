// Contrast sensitivity, masking and the cubes that ADM pools. The includer defines SCALE.
//
// Scale 0 works in 16-bit values and the others in 32-bit ones. Every wrap and rounding term
// here is libvmaf's, also where it looks accidental: the scores depend on them.

// Scale 0 weights have 21 fractional bits, the diagonal's 23; masks are brought to 12.
const ivec3 FINE_MASK_SHIFT = ivec3(15, 15, 17);
const ivec3 FINE_MASK_ROUNDING = ivec3(16384, 16384, 65535);
const ivec3 FINE_THRESHOLD_SHIFT = ivec3(10, 10, 12);
const ivec3 FINE_SQUARE_SHIFT = ivec3(29, 29, 30);
const int COARSE_SQUARE_SHIFT = 30;
const int COARSE_WEIGHT_SHIFT = 28;
// A neighbour masks with 1/30 of its weighted magnitude and the centre with 1/15.
const int NEIGHBOUR_SHARE = SCALE == 0 ? 4369 : 143165577;
const int CENTRE_SHARE = SCALE == 0 ? 8738 : 286331153;
const int FINE_SHARE_SHIFT = 12;
// Meant as +2^31, but libvmaf keeps it in an int32_t.
const int64_t COARSE_SHARE_ROUNDING = -(1l << 31);
const int ENERGY_SQUARE_SHIFT = SCALE == 2 ? 30 : 31;

ivec3 weigh(ivec3 detail, uvec3 weights) {
    if (SCALE == 0) {
        return detail * ivec3(weights);
    }
    return ivec3((i64vec3(detail) * i64vec3(weights) + (1 << (COARSE_WEIGHT_SHIFT - 1))) >> COARSE_WEIGHT_SHIFT);
}

// The magnitudes that mask. Scale 0 shifts its weights and shares so that each 16-bit value is the top of its word.
ivec3 maskingMagnitudes(ivec3 detail, uvec3 weights) {
    if (SCALE > 0) {
        return abs(weigh(detail, weights));
    }
    ivec3 headroom = max(16 - FINE_MASK_SHIFT, 0);
    return abs((detail * (ivec3(weights) << headroom) + (FINE_MASK_ROUNDING << headroom)) >> (FINE_MASK_SHIFT + headroom));
}

// What one position adds to a threshold.
int maskOf(ivec3 magnitudes, int share) {
    ivec3 parts = SCALE == 0 ? (magnitudes * (share << (16 - FINE_SHARE_SHIFT)) + (1 << 15)) >> 16
                             : ivec3((int64_t(share) * i64vec3(magnitudes) + COARSE_SHARE_ROUNDING) >> 32);
    return parts.x + parts.y + parts.z;
}

int64_t roundShift(int64_t value, int shift) {
    return (value + ((1u << shift) >> 1)) >> shift;
}

// The cube of what stands out above the threshold, in each band.
void addUnmasked(bool scored, ivec3 weighted, int threshold, ivec3 cubeShifts, inout i64vec3 totals) {
    ivec3 visible = max(abs(weighted) - (SCALE == 0 ? ivec3(threshold) << FINE_THRESHOLD_SHIFT : ivec3(threshold)), 0);
    if (scored && visible != ivec3(0)) {
        [[unroll]] for (int band = 0; band < 3; band++) {
            int squareShift = SCALE == 0 ? FINE_SQUARE_SHIFT[band] : COARSE_SQUARE_SHIFT;
            int square = int(roundShift(int64_t(visible[band]) * visible[band], squareShift));
            // NVIDIA's compiler makes three multiplies of the plain product.
            ivec2 cube;
            imulExtended(square, visible[band], cube.y, cube.x);
            totals[band] += roundShift(packInt2x32(cube), cubeShifts[band]);
        }
    }
}

// The cube of the reference's detail, in each band.
void addEnergy(ivec3 detail, int cubeShift, inout i64vec3 totals) {
    [[unroll]] for (int band = 0; band < 3; band++) {
        uint magnitude = abs(detail[band]);
        if (SCALE == 0) {
            totals[band] += int64_t(uint64_t(magnitude * magnitude) * magnitude);
        } else {
            // libvmaf adds a whole unit here, not half of one.
            uint square = uint((uint64_t(magnitude) * magnitude) >> ENERGY_SQUARE_SHIFT) + 1;
            totals[band] += int64_t((uint64_t(square) * magnitude + ((1u << cubeShift) >> 1)) >> (cubeShift & 31));
        }
    }
}
