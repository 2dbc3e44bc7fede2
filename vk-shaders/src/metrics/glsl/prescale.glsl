// libvmaf's resizing of a plane, from the tables of taps that metrics/prescale.rs makes.

#include "metrics/glsl/rounded.glsl"

// Mirrors `Tap` in metrics/prescale.rs.
struct Tap {
    int index;
    float weight;
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Taps { Tap at[]; };

// The includer gives the samples of two planes at a position of the source.
vec2 loadUnscaled(int x, int y);

// Each table has `tapCount` taps for every position. `normalised` divides by the sum of the weights.
vec2 prescale(Taps columns, Taps rows, uvec2 position, int tapCount, bool normalised) {
    precise vec2 total = vec2(0);
    precise float totalWeight = 0;
    for (int j = 0; j < tapCount; j++) {
        Tap down = rows.at[position.y * tapCount + j];
        for (int i = 0; i < tapCount; i++) {
            Tap across = columns.at[position.x * tapCount + i];
            precise float weight = across.weight * down.weight;
            total += weight * loadUnscaled(across.index, down.index);
            totalWeight += weight;
        }
    }
    return normalised ? vec2(quotient(total.x, totalWeight), quotient(total.y, totalWeight)) : total;
}
