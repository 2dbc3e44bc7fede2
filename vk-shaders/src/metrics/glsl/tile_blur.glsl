// A separable, symmetric blur of pairs of floats, a tile at a time. The includer defines RADIUS, `weights` from the
// middle outwards, and `loadForBlur`, which gives what lies at any position.

layout(local_size_x = 32, local_size_y = 8) in;

// Mirrors `BLUR_TILE` in metrics/planner.rs.
const ivec2 TILE = ivec2(96, 16);
const int PIXELS_EACH = 6;
const int SPAN = 128;
const int STRIP_ROWS = 8;

shared vec2 blurredDown[TILE.y][SPAN];

ivec2 tileOrigin() {
    return ivec2(gl_WorkGroupID.xy) * TILE;
}

// Where in the tile one of an invocation's pixels lies.
ivec2 pixelInTile(int number) {
    return ivec2(gl_LocalInvocationID.xy) + ivec2(32 * (number % 3), 8 * (number / 3));
}

// The whole workgroup calls it, once for each thing to blur. An invocation takes a strip of one column.
void blurDown(Address start) {
    int column = int(gl_LocalInvocationIndex) % SPAN, top = int(gl_LocalInvocationIndex) / SPAN * STRIP_ROWS;
    barrier();
    if (column < TILE.x + 2 * RADIUS) {
        vec2 totals[STRIP_ROWS];
        [[unroll]] for (int row = 0; row < STRIP_ROWS; row++) {
            totals[row] = vec2(0);
        }
        [[unroll]] for (int offset = -RADIUS; offset < STRIP_ROWS + RADIUS; offset++) {
            vec2 value = loadForBlur(start, tileOrigin() + ivec2(column - RADIUS, top + offset));
            [[unroll]] for (int row = 0; row < STRIP_ROWS; row++) {
                if (abs(offset - row) <= RADIUS) {
                    totals[row] += value * weights[abs(offset - row)];
                }
            }
        }
        [[unroll]] for (int row = 0; row < STRIP_ROWS; row++) {
            blurredDown[top + row][column] = totals[row];
        }
    }
    barrier();
}

vec2 blurAcross(ivec2 inTile) {
    int middle = inTile.x + RADIUS;
    vec2 total = blurredDown[inTile.y][middle] * weights[0];
    [[unroll]] for (int offset = 1; offset <= RADIUS; offset++) {
        total += (blurredDown[inTile.y][middle - offset] + blurredDown[inTile.y][middle + offset]) * weights[offset];
    }
    return total;
}
