// Some rows of a level in shared memory. The includer defines TILE_ROWS and TILE_COLUMNS.

const int TILE_QUADS = (TILE_COLUMNS + 3) / 4;

shared vec2 tile[TILE_ROWS][4 * TILE_QUADS];

// Replaces the tile, once every invocation has finished with it. `left` is a multiple of 4.
void loadTile(Job job, Level level, int left, int top) {
    barrier();
    for (uint item = gl_LocalInvocationIndex; item < TILE_ROWS * TILE_QUADS; item += gl_WorkGroupSize.x) {
        int row = int(item / TILE_QUADS), column = 4 * int(item % TILE_QUADS);
        int x = left + column, y = reflectIndex(top + row, level.plane.height);
        if (x >= 0 && x + 4 <= level.plane.width) {
            vec2 pairs[4];
            loadFourPairs(job, level, x, y, pairs);
            [[unroll]] for (int i = 0; i < 4; i++) {
                tile[row][column + i] = pairs[i];
            }
        } else {
            [[unroll]] for (int i = 0; i < 4; i++) {
                tile[row][column + i] = loadPair(job, level, x + i, y);
            }
        }
    }
    barrier();
}
