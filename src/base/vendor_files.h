// What this system calls the GPU vendors' libraries, and where it keeps them.
#ifndef WF_BASE_VENDOR_FILES_H
#define WF_BASE_VENDOR_FILES_H

// NVRTC's file is that of a major release, and its builtins' that of a major and a minor one.
// WF_LIBRARY_PATH is the variable that lists folders for the loader. Libraries and Python's
// packages lie in these folders under a root, such as a toolkit's or a virtual environment's, and
// NVIDIA's wheels for CUDA 13 and 12 in these among the packages.
#ifdef _WIN32
#define WF_CUDA_FILE "nvcuda.dll"
#define WF_NVRTC_FILE "nvrtc64_%d0_0.dll"
#define WF_NVRTC_BUILTINS_FILE "nvrtc-builtins64_%d%d.dll"
#define WF_LIBRARY_PATH "PATH"
#define WF_LIBRARY_PATH_SEPARATOR ";"
#define WF_CUDA_ROOTS NULL // the installer sets CUDA_PATH
#define WF_LIBRARY_FOLDERS "/bin/x64", "/bin", "/Library/bin/x64", "/Library/bin"
#define WF_PYTHON_PACKAGES "/Lib/site-packages"
#define WF_NVRTC_13_WHEEL "/nvidia/cu13/bin/x86_64"
#define WF_NVRTC_12_WHEEL "/nvidia/cuda_nvrtc/bin"
#else
#define WF_CUDA_FILE "libcuda.so.1"
#define WF_NVRTC_FILE "libnvrtc.so.%d"
#define WF_NVRTC_BUILTINS_FILE "libnvrtc-builtins.so.%d.%d"
#define WF_LIBRARY_PATH "LD_LIBRARY_PATH"
#define WF_LIBRARY_PATH_SEPARATOR ":"
#define WF_CUDA_ROOTS "/usr/local/cuda", "/opt/cuda", "/usr"
#define WF_LIBRARY_FOLDERS "/lib64", "/lib", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu"
#define WF_PYTHON_PACKAGES "/lib/python3*/site-packages"
#define WF_NVRTC_13_WHEEL "/nvidia/cu13/lib"
#define WF_NVRTC_12_WHEEL "/nvidia/cuda_nvrtc/lib"
#endif

#if defined(__APPLE__)
#define WF_OPENCL_FILES "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#define WF_METAL_FILE "/System/Library/Frameworks/Metal.framework/Metal"
#define WF_CORE_GRAPHICS_FILE "/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics"
#elif defined(_WIN32)
#define WF_OPENCL_FILES "OpenCL.dll"
#else
#define WF_OPENCL_FILES "libOpenCL.so.1", "libOpenCL.so" // the second is Android's
#endif

// Where drivers are registered with the loader. Windows has them in its registry instead.
#ifdef _WIN32
#define WF_OPENCL_VENDORS NULL
#else
#define WF_OPENCL_VENDORS "/etc/OpenCL/vendors"
#endif

#endif
