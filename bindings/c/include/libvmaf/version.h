/* The release of libvmaf whose interface and numbers these are. */

#ifndef VMAFCOMPARE_VERSION_H
#define VMAFCOMPARE_VERSION_H

#define VMAF_API_VERSION_MAJOR 3
#define VMAF_API_VERSION_MINOR 2
#define VMAF_API_VERSION_PATCH 0

#endif
