// Adding a pixel's squared differences to a band's layer of the map.

#define MAP_CONSTANTS 0

#include "metrics/glsl/map.glsl"

void addSquaresToMap(Job job, ivec2 at, vec4 squares) {
    const float MAP_MAX_TERM = 1 << 18;
    for (int channel = 0; HAS_MAP && channel < 4; channel++) {
        addToMap(job, at, channel, toMapUnits(min(squares[channel], MAP_MAX_TERM)));
    }
}
