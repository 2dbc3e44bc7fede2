#version 460
// Gives each pixel of a scale its distance. Differences that line up count more, and the reference's detail masks all.

layout(local_size_x = 32, local_size_y = 8) in;

const int DEPTH = 32;

#include "metrics/butteraugli/planes.glsl"

const ivec2 TILE = ivec2(32, 16);
const int REACH = 4;
const ivec2 SPAN = TILE + 2 * REACH;
const int INVOCATIONS = 256;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Scale scale;
};

shared vec2 differences[3][SPAN.y][SPAN.x];

// A line runs through a pixel, and takes in these offsets on either side. Offsets of zero only fill the list.
struct Line {
    ivec2 offsets[4];
    // How many of its turns and mirror images are other lines.
    int forms;
    // How often each counts.
    float weight;
};

const ivec2 NONE = ivec2(0);
const Line SPARSE_LINES[5] = {
    {{{2, 0}, {4, 0}, NONE, NONE}, 2, 1},
    {{{2, 2}, {3, 3}, NONE, NONE}, 2, 1},
    {{{2, 1}, {4, 1}, NONE, NONE}, 4, 1},
    {{{2, 1}, {3, 2}, NONE, NONE}, 4, 1},
    {{{2, 1}, {4, 2}, NONE, NONE}, 4, 1},
};
const Line DENSE_LINES[4] = {
    {{{1, 0}, {2, 0}, {3, 0}, {4, 0}}, 2, 1},
    {{{1, 1}, {2, 2}, {3, 3}, NONE}, 2, 1},
    {{{1, 0}, {2, 1}, {3, 1}, {4, 1}}, 4, 2},
    {{{1, 1}, {2, 1}, {3, 2}, NONE}, 4, 1},
};

// As it is, turned by a right angle, and the mirror images of both.
ivec2 inForm(ivec2 offset, int form) {
    ivec2 turned = form % 2 == 0 ? offset : ivec2(-offset.y, offset.x);
    return form < 2 ? turned : turned.yx;
}

// The squared sums along each form of a line, of X and Y together.
float lineError(int band, ivec2 at, Line line) {
    vec2 total = vec2(0);
    [[unroll]] for (int form = 0; form < 4; form++) {
        vec2 sum = differences[band][at.y][at.x];
        [[unroll]] for (int index = 0; index < 4; index++) {
            ivec2 offset = inForm(line.offsets[index], form);
            if (form < line.forms && offset != NONE) {
                sum += differences[band][at.y + offset.y][at.x + offset.x] + differences[band][at.y - offset.y][at.x - offset.x];
            }
        }
        total += form < line.forms ? sum * sum : vec2(0);
    }
    return line.weight * (total.x + total.y);
}

// A smooth place nearby shows errors, so this leans to the three least of the masks around.
float erodedMask(Address masks, ivec2 at) {
    const int STEP = 3;
    vec3 least = pixelAt(masks, scale, at).value.x * vec3(1, 2, 2);
    [[unroll]] for (int index = 0; index < 9; index++) {
        ivec2 neighbour = at + STEP * ivec2(index % 3 - 1, index / 3 - 1);
        if (index != 4 && isWithin(scale.plane, neighbour)) {
            float mask = pixelAt(masks, scale, neighbour).value.x;
            least = min(least, vec3(mask, max(least.xy, mask)));
        }
    }
    return dot(least, vec3(0.45, 0.3, 0.25));
}

// For the lowest band, and for all others.
vec2 visibility(float mask) {
    const float JUST_VISIBLE = 17.83 * 0.79079917404;
    vec2 gain = vec2(0.505054525019, 2.5485944793) / (vec2(3.87449418804, 0.451936922203) * mask + vec2(0.20025578522, 0.829591754942));
    return (1 + gain) / JUST_VISIBLE;
}

void main() {
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    ivec2 origin = ivec2(gl_WorkGroupID.xy) * TILE;
    for (int index = int(gl_LocalInvocationIndex); index < SPAN.x * SPAN.y; index += INVOCATIONS) {
        ivec2 at = ivec2(index % SPAN.x, index / SPAN.x);
        [[unroll]] for (int band = 0; band < 3; band++) {
            differences[band][at.y][at.x] = loadOrZero(planeOf(scratch, scale, MIDDLE_DIFFERENCES + band), scale, origin + at - REACH);
        }
    }
    barrier();
    [[dont_unroll]] for (int row = int(gl_LocalInvocationID.y); row < TILE.y; row += int(gl_WorkGroupSize.y)) {
        ivec2 inTile = ivec2(gl_LocalInvocationID.x, row), at = origin + inTile;
        if (!isWithin(scale.plane, at)) {
            break;
        }
        vec2 errors = pixelAt(planeOf(scratch, scale, ERRORS), scale, at).value;
        [[dont_unroll]] for (int band = 0; band < 2; band++) {
            [[unroll]] for (int line = 0; line < 5; line++) {
                errors.y += lineError(band, inTile + REACH, SPARSE_LINES[line]);
            }
        }
        [[unroll]] for (int line = 0; line < 4; line++) {
            errors.y += lineError(2, inTile + REACH, DENSE_LINES[line]);
        }
        vec2 seen = visibility(erodedMask(planeOf(scratch, scale, BLURRED_MASKS), at));
        pixelAt(planeOf(scratch, scale, DISTANCES), scale, at).value = vec2(sqrt(dot(errors, seen * seen)), 0);
    }
}
