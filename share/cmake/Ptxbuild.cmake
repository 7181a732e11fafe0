# Compiles the kernels of a ptxbuild project as part of a CMake build. It needs CMake 3.21, the
# ptxbuild program (on PATH, or named by PTXBUILD_EXECUTABLE), and no enable_language(CUDA).
#
#   ptxbuild_add_kernels(<name> [PROJECT <folder>] [OUT_DIR <folder>] [ARCH <arch>...] [OUTPUTS <variable>])
#
# <name> becomes an INTERFACE library. What links to it is built after the kernels, and has OUT_DIR
# on its include path. The target <name>_build compiles them, and is part of `all`.
#
#   PROJECT  a folder at or below that of kernels.toml. Default: the current source folder
#   OUT_DIR  what {out} stands for. Nothing else should write there. Default: <name>, in the current binary folder
#   ARCH     replaces the top-level `arch` of kernels.toml
#   OUTPUTS  a variable to set to the full paths of the files that the build makes

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.21)
    message(FATAL_ERROR "Ptxbuild.cmake needs CMake 3.21 or later, and this is ${CMAKE_VERSION}")
endif()
cmake_policy(VERSION 3.21)

function(ptxbuild_add_kernels name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROJECT;OUT_DIR;OUTPUTS" "ARCH")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "ptxbuild_add_kernels does not know `${arg_UNPARSED_ARGUMENTS}`: "
            "its keywords are PROJECT, OUT_DIR, ARCH and OUTPUTS")
    endif()
    find_program(PTXBUILD_EXECUTABLE ptxbuild)
    if(NOT PTXBUILD_EXECUTABLE)
        message(FATAL_ERROR "ptxbuild is not on PATH: install it, or name it with -DPTXBUILD_EXECUTABLE=FILE")
    endif()

    if(NOT DEFINED arg_OUT_DIR)
        set(arg_OUT_DIR "${name}")
    endif()
    get_filename_component(project "${arg_PROJECT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    get_filename_component(out "${arg_OUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    set(build "${PTXBUILD_EXECUTABLE}" -C "${project}" build --out-dir "${out}")
    if(DEFINED arg_ARCH)
        list(JOIN arg_ARCH "," archs)
        list(APPEND build --arch "${archs}")
    endif()

    execute_process(COMMAND ${build} --list --format json
        RESULT_VARIABLE status OUTPUT_VARIABLE plan ERROR_QUIET)
    if(NOT status EQUAL 0)
        # Once more, for the error in words.
        execute_process(COMMAND ${build} --list)
        message(FATAL_ERROR "ptxbuild cannot list the kernels of ${project} (${status})")
    endif()
    foreach(key IN ITEMS files configuration source_folders)
        set(${key} "")
        string(JSON count LENGTH "${plan}" ${key})
        while(count GREATER 0)
            math(EXPR count "${count} - 1")
            string(JSON path GET "${plan}" ${key} ${count})
            cmake_path(SET path "${path}")
            list(PREPEND ${key} "${path}")
        endwhile()
    endforeach()

    # The list of files changes with the configuration, and when a source comes or goes.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${configuration})
    foreach(folder IN LISTS source_folders)
        string(REGEX REPLACE "([][*?])" "[\\1]" folder "${folder}")
        file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cu")
    endforeach()

    set(stamp "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.stamp")
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.d")
    set(share_jobs "")
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
        set(share_jobs JOB_SERVER_AWARE TRUE)
    endif()
    # An output with the same bytes keeps its time, so the stamp says when the build last ran.
    add_custom_command(
        OUTPUT "${stamp}"
        BYPRODUCTS ${files}
        COMMAND ${build} --stamp "${stamp}" --depfile "${depfile}"
        DEPENDS "${PTXBUILD_EXECUTABLE}"
        DEPFILE "${depfile}"
        COMMENT "Building the kernels of ${name}"
        ${share_jobs}
        VERBATIM)
    add_custom_target(${name}_build ALL DEPENDS "${stamp}")

    add_library(${name} INTERFACE)
    add_dependencies(${name} ${name}_build)
    target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${out}>")
    if(DEFINED arg_OUTPUTS)
        set(${arg_OUTPUTS} "${files}" PARENT_SCOPE)
    endif()
endfunction()
