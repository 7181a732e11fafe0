cmake_minimum_required(VERSION 3.21)
project(example LANGUAGES C)

include(../../share/cmake/Ptxbuild.cmake)
ptxbuild_add_kernels(kernels)

add_executable(app c/main.c)
target_link_libraries(app PRIVATE kernels)
