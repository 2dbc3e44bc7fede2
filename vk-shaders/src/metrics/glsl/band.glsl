// Adding two terms of every pixel along rows, in floats and from left to right as libvmaf does.
// A workgroup crosses the picture on a band of rows, tile by tile. band_totals.comp adds up the rows.

const int BAND_ROWS = 4;
const int TERMS = 2;
const int TILE_COLUMNS = 128;
const int TILE_QUADS = TILE_COLUMNS / 4;

// An invocation gives the terms of four neighbours in a row.
layout(local_size_x = BAND_ROWS * TILE_QUADS) in;

// The padding puts the rows in different banks.
shared vec4 tileTerms[TERMS * BAND_ROWS][TILE_QUADS + 1];
float rowTotal = 0;

int bandTop() {
    return int(gl_WorkGroupID.x) * BAND_ROWS;
}

int ownRow() {
    return int(gl_LocalInvocationIndex) % BAND_ROWS;
}

int ownQuad() {
    return int(gl_LocalInvocationIndex) / BAND_ROWS;
}

// Takes the tile's first `columns`. All invocations call it, with a barrier between calls.
void addTile(vec4 first, vec4 second, int columns) {
    bvec4 counts = lessThan(4 * ownQuad() + ivec4(0, 1, 2, 3), ivec4(columns));
    tileTerms[TERMS * ownRow()][ownQuad()] = mix(vec4(0), first, counts);
    tileTerms[TERMS * ownRow() + 1][ownQuad()] = mix(vec4(0), second, counts);
    barrier();
    if (gl_LocalInvocationIndex < TERMS * BAND_ROWS) {
        precise float total = rowTotal;
        for (int quad = 0; 4 * quad < columns; quad++) {
            vec4 terms = tileTerms[gl_LocalInvocationIndex][quad];
            total = total + terms.x + terms.y + terms.z + terms.w;
        }
        rowTotal = total;
    }
}

// There is room for whole bands.
void storeRowTotals(Address rows) {
    if (gl_LocalInvocationIndex < TERMS * BAND_ROWS) {
        Out32(rows + 4 * (TERMS * bandTop() + gl_LocalInvocationIndex)).value = floatBitsToUint(rowTotal);
    }
}
