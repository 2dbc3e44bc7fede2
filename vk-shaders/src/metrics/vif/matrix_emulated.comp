#version 460
// For tests: bands.glsl on any device.

#include "metrics/glsl/job.glsl"

const int RUN = 8;

#include "metrics/vif/scale.glsl"
#include "metrics/vif/workspace.glsl"
#include "gpu/matrix_emulated.glsl"
#include "metrics/vif/bands.glsl"
