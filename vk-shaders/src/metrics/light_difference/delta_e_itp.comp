#version 460
// Sums the distances between the two sides' colours in ITP.

#include "metrics/light_difference/pixels.glsl"

float term(vec3 reference, vec3 distorted) {
    vec3 ofReference = lightToPq(applyRows(toCones, reference)), ofDistorted = lightToPq(applyRows(toCones, distorted));
    return length(applyRows(toItp, ofReference - ofDistorted));
}

void main() {
    sumTerms(exp2(32));
}
