// The shared memory of bands.glsl, from which the matrix units take their factors.

#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require

const int LANES = 32, TEAMS = int(gl_WorkGroupSize.x) / LANES;
// A filter makes a block of outputs from two blocks of inputs: its own, and MAX_RADIUS more on either side.
// One digit of a block's numbers fills a quad.
const int BLOCK = 16;
const int DIGIT_BITS = 8;
const int MAX_DIGITS = 4;

// First come the left factors, side by side, whose rows are outputs. A spare quad puts rows in different banks.
const int LOW_TAPS = 0, HIGH_TAPS = 1, HALVING_TAPS = 2, TAP_FACTORS = 3;
const int TAP_ROW_QUADS = 2 * TAP_FACTORS + 1;

// Then each team's right factors, likewise. Each is one digit of eight lines of a picture, and all
// are overwritten for each filter.
const int LINES = 8;
const int LINE_QUADS = 2 * (2 * MAX_DIGITS) + 1;

shared uvec4 matrixQuads[BLOCK * TAP_ROW_QUADS + TEAMS * LINES * LINE_QUADS];
