// One position of the Daubechies-2 transform of both pictures. The includer defines DEPTH.

#include "metrics/glsl/centred.glsl"

const vec4 LOW_PASS = vec4(0.482962913144690, 0.836516303737469, 0.224143868041857, -0.129409522550921);
const vec4 HIGH_PASS = vec4(LOW_PASS.w, -LOW_PASS.z, LOW_PASS.y, -LOW_PASS.x);

// Details are horizontal, vertical and diagonal.
struct Bands {
    vec2 approximations;
    vec3 reference;
    vec3 distorted;
};

vec2 convolve(vec4 taps, mat4x2 pairs) {
    precise vec2 sum = taps.x * pairs[0] + taps.y * pairs[1] + taps.z * pairs[2] + taps.w * pairs[3];
    return sum;
}

// ADM's edges repeat the last sample but not the first.
mat4x2 loadColumn(Job job, Level source, int x, int y) {
    return mat4x2(loadCentred(job, source, abs(x), abs(y)), loadCentred(job, source, abs(x), abs(y + 1)),
                  loadCentred(job, source, abs(x), abs(y + 2)), loadCentred(job, source, abs(x), abs(y + 3)));
}

mat4x2 convolveEach(vec4 taps, mat4x2 columns[4]) {
    return mat4x2(convolve(taps, columns[0]), convolve(taps, columns[1]), convolve(taps, columns[2]), convolve(taps, columns[3]));
}

Bands transform(Job job, Level source, ivec2 position) {
    ivec2 first = 2 * position - 1;
    mat4x2 columns[4] = mat4x2[](loadColumn(job, source, first.x, first.y), loadColumn(job, source, first.x + 1, first.y),
                                 loadColumn(job, source, first.x + 2, first.y), loadColumn(job, source, first.x + 3, first.y));
    mat4x2 low = convolveEach(LOW_PASS, columns), high = convolveEach(HIGH_PASS, columns);
    mat2x3 details = transpose(mat3x2(convolve(LOW_PASS, high), convolve(HIGH_PASS, low), convolve(HIGH_PASS, high)));
    return Bands(convolve(LOW_PASS, low), details[0], details[1]);
}
