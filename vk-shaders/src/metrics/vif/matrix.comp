#version 460
// bands.glsl on the device's matrix units.

#include "metrics/glsl/job.glsl"

const int RUN = 8;

#include "metrics/vif/scale.glsl"
#include "metrics/vif/workspace.glsl"
#include "gpu/matrix.glsl"
#include "metrics/vif/bands.glsl"
