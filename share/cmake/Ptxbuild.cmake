# Compiles the kernels of a ptxbuild project as part of a CMake build. It needs CMake 3.21, the
# ptxbuild program (on PATH, or named by PTXBUILD_EXECUTABLE), and no enable_language(CUDA).
#
#   ptxbuild_add_kernels(<name> [PROJECT <folder>] [OUT_DIR <folder>] [ARCH <arch>...] [OUTPUTS <variable>]
#                        [KERNELS <name>...] [FLAGS <flag>...] [INCLUDE <folder>...] [DEPENDS <file or target>...])
#
# <name> becomes an INTERFACE library. What links to it is built after the kernels, and has OUT_DIR
# on its include path. The target <name>_build compiles them, and is part of `all`. It runs in every
# build, since CMake cannot watch a variable, a GPU or a toolkit. A file that stays the same keeps its time.
#
#   PROJECT  a folder at or below that of kernels.toml. Default: the current source folder
#   OUT_DIR  what {out} stands for. Nothing else should write there. Default: <name>, in the current binary folder
#   ARCH     replaces the top-level `arch` of kernels.toml, and each `native`
#   OUTPUTS  a variable to set to the full paths of the files that the build makes
#   KERNELS  builds only these
#   FLAGS    more nvcc flags. Each may be a generator expression
#   INCLUDE  more header folders, from the current source folder. The same goes for them
#   DEPENDS  what generates sources or headers

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.21)
    message(FATAL_ERROR "Ptxbuild.cmake needs CMake 3.21 or later, and this is ${CMAKE_VERSION}")
endif()
cmake_policy(VERSION 3.21)

# Full paths are kept out of lists: a `[` in one would swallow the items after it.

function(ptxbuild_add_kernels name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROJECT;OUT_DIR;OUTPUTS" "ARCH;KERNELS;FLAGS;INCLUDE;DEPENDS")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "ptxbuild_add_kernels does not know `${arg_UNPARSED_ARGUMENTS}`: "
            "its keywords are PROJECT, OUT_DIR, ARCH, OUTPUTS, KERNELS, FLAGS, INCLUDE and DEPENDS")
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
    set(arch "")
    if(DEFINED arg_ARCH)
        list(JOIN arg_ARCH "," archs)
        set(arch "--arch=${archs}")
    endif()
    # These decide which files there are, and the next only what is in them.
    set(choice ${arch} ${arg_KERNELS})
    list(TRANSFORM choice REPLACE "(.+)" "[==[\\1]==]" OUTPUT_VARIABLE quoted)
    list(JOIN quoted " " quoted)
    set(options "")
    foreach(flag IN LISTS arg_FLAGS)
        if(flag MATCHES "^\\$<")
            list(APPEND options "$<$<BOOL:${flag}>:--flag=$<JOIN:${flag},$<SEMICOLON>--flag=>>")
        else()
            list(APPEND options "--flag=${flag}")
        endif()
    endforeach()
    foreach(folder IN LISTS arg_INCLUDE)
        if(folder MATCHES "^\\$<")
            list(APPEND options "$<$<BOOL:${folder}>:-I$<JOIN:${folder},$<SEMICOLON>-I>>")
        else()
            get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
            list(APPEND options "-I${folder}")
        endif()
    endforeach()

    execute_process(COMMAND "${PTXBUILD_EXECUTABLE}" -C "${project}" build --out-dir "${out}" ${choice}
        --list --format json RESULT_VARIABLE status OUTPUT_VARIABLE plan ERROR_QUIET ENCODING UTF-8)
    if(NOT status EQUAL 0)
        # Once more, for the error in words.
        execute_process(COMMAND "${PTXBUILD_EXECUTABLE}" -C "${project}" build --out-dir "${out}" ${choice} --list)
        message(FATAL_ERROR "ptxbuild cannot list the kernels of ${project} (${status})")
    endif()
    set(files "")
    set(byproducts "")
    foreach(key IN ITEMS files configuration source_folders)
        string(JSON count LENGTH "${plan}" ${key})
        while(count GREATER 0)
            math(EXPR count "${count} - 1")
            string(JSON path GET "${plan}" ${key} ${count})
            cmake_path(SET path "${path}")
            if(key STREQUAL "files")
                list(PREPEND files "${path}")
                file(RELATIVE_PATH path "${CMAKE_CURRENT_BINARY_DIR}" "${path}")
                list(PREPEND byproducts "${path}")
            elseif(key STREQUAL "configuration")
                file(RELATIVE_PATH path "${CMAKE_CURRENT_SOURCE_DIR}" "${path}")
                set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
            else()
                string(REGEX REPLACE "([][*?])" "[\\1]" path "${path}")
                file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${path}/*.cu")
            endif()
        endwhile()
    endforeach()

    # The list of files can also change unseen, as with {arch} and another GPU. This script then has
    # CMake configure again, and stops a build that would go on with the old list in OUTPUTS.
    string(JSON listed GET "${plan}" files)
    string(CONFIGURE [=[
if(NOT CMAKE_SCRIPT_MODE_FILE)
    return()
endif()
execute_process(COMMAND [==[@PTXBUILD_EXECUTABLE@]==] -C [==[@project@]==] build --out-dir [==[@out@]==] @quoted@
    --list --format json OUTPUT_VARIABLE plan ENCODING UTF-8 COMMAND_ERROR_IS_FATAL ANY)
string(JSON files GET "${plan}" files)
if(NOT files STREQUAL [==[@listed@]==])
    file(TOUCH "${CMAKE_CURRENT_LIST_FILE}")
    if(NOT "@arg_OUTPUTS@" STREQUAL "")
        message(FATAL_ERROR "@name@ has other files now than when CMake set @arg_OUTPUTS@: build once more")
    endif()
endif()
]=] text @ONLY)
    set(script "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}_files.cmake")
    file(WRITE "${script}" "${text}")
    include("${script}") # so that CMake watches it

    set(share_jobs "")
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
        set(share_jobs JOB_SERVER_AWARE TRUE)
    endif()
    add_custom_target(${name}_build ALL
        COMMAND "${PTXBUILD_EXECUTABLE}" -C "${project}" build --out-dir "${out}" ${choice} ${options}
        COMMAND "${CMAKE_COMMAND}" -P "${script}"
        DEPENDS ${arg_DEPENDS}
        COMMAND_EXPAND_LISTS
        BYPRODUCTS ${byproducts}
        COMMENT "Building the kernels of ${name}"
        ${share_jobs}
        VERBATIM)

    add_library(${name} INTERFACE)
    add_dependencies(${name} ${name}_build)
    target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${out}>")
    if(DEFINED arg_OUTPUTS)
        set(${arg_OUTPUTS} "${files}" PARENT_SCOPE)
    endif()
endfunction()
