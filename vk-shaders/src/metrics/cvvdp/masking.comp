#version 460
// Spreads a band's masks, lets each channel's hide the differences of all, and sums the squares of what is left.

const int SUM_COUNT = 12;

#include "metrics/cvvdp/band.glsl"
#include "metrics/cvvdp/band_map.glsl"
#include "metrics/glsl/sums.glsl"

// Two of the channels.
vec2 loadForBlur(Address start, ivec2 at) {
    uint offset = uint(mirror(at.y, level.plane.height)) * uint(level.plane.stride) + uint(16 * mirror(at.x, level.plane.width));
    return uintBitsToFloat(In64(start + offset).value);
}

#include "metrics/glsl/tile_blur.glsl"

const float MASK_GAIN = pow(10, -0.7954971194267273);
const vec4 MASK_POWERS = vec4(1.302622675895691, 2.8885908126831055, 3.6807713508605957, 3.588787317276001);
const float DIFFERENCE_POWER = 2.264355182647705;
const float GREATEST_DIFFERENCE = pow(10, 2.5642454624176025);
// Each column is what one channel's mask does to all four.
const mat4 CROSS_MASKING = mat4(
    exp2(vec4(-0.18950104713439941, -5.962151050567627, -4.31834602355957, -1.9321587085723877)),
    exp2(vec4(2.5655593872070312, 0.34406712651252747, -2.719646453857422, -0.4970424771308899)),
    exp2(vec4(3.8118371963500977, -1.0051705837249756, -0.5193376541137695, -0.5653647780418396)),
    exp2(vec4(-7.054771423339844, -5.527150630950928, -3.5106418132781982, -2.08804988861084)));

vec4 power(vec4 values, vec4 exponents) {
    return max(pow(values + EPSILON, exponents) - pow(vec4(EPSILON), exponents), 0);
}

void main() {
    clearSums();
    Job job = jobs.at[gl_WorkGroupID.z];
    vec2 firstMasks[PIXELS_EACH];
    blurDown(job.scratch + level.offsets[MASKS]);
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        firstMasks[number] = blurAcross(pixelInTile(number));
    }
    blurDown(job.scratch + level.offsets[MASKS] + 8);
    vec4 totals = vec4(0);
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        ivec2 at = tileOrigin() + pixelInTile(number);
        if (isWithin(level.plane, at)) {
            vec4 masks = CROSS_MASKING * power(MASK_GAIN * vec4(firstMasks[number], blurAcross(pixelInTile(number))), MASK_POWERS);
            vec4 unmasked = power(channelsAt(job.scratch, level, DIFFERENCES, at).value, vec4(DIFFERENCE_POWER));
            // Masked, and then eased towards the greatest.
            vec4 squares = squareOf(unmasked / (1 + masks + unmasked * (1 / GREATEST_DIFFERENCE)));
            totals += squares;
            addSquaresToMap(job, at, squares);
        }
    }
    for (int channel = 0; channel < 4; channel++) {
        addLimbs(3 * channel, toLimbs(totals[channel] * exp2(38)));
    }
    publishSums(job.sums + sumsOffset);
}
