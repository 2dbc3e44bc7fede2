#version 460
// Sums the squared errors of luminance on the PU21 scale.

#include "metrics/light_difference/pixels.glsl"

const float FIT[7] = {0.353487901, 0.3734658629, 8.277049286e-5, 0.9062562627, 0.09150303166, 0.9099517204, 596.3148142};

float term(vec3 reference, vec3 distorted) {
    vec2 luminances = clamp(vec2(dot(reference, LUMINANCE), dot(distorted, LUMINANCE)), 0.005, 10000);
    vec2 powers = pow(luminances, vec2(FIT[3]));
    // The fit's offset cancels.
    float error = FIT[6] * difference(pow((FIT[0] + FIT[1] * powers) / (1 + FIT[2] * powers), vec2(FIT[4])));
    return error * error;
}

void main() {
    sumTerms(exp2(36));
}
