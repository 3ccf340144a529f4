cmake_minimum_required(VERSION 3.25)
project(shmcheck VERSION 0.1.0 LANGUAGES C CXX ASM)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Werror)

find_package(Boost REQUIRED COMPONENTS fiber context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# A folder's headers are <shmcheck/FOLDER/...>, through a link that only its dependants can see.
# That makes the build enforce which folder may use which.
function(add_folder name)
  add_library(shmcheck_${name} STATIC ${ARGN})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root}/shmcheck)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${root}/shmcheck/${name} SYMBOLIC)
  target_include_directories(shmcheck_${name} PUBLIC ${root})
endfunction()

file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_folder(model ${model_sources})

file(GLOB_RECURSE impl_sources CONFIGURE_DEPENDS impl/*.cpp)
add_folder(impl ${impl_sources})
target_include_directories(shmcheck_impl PUBLIC impl/include)

file(GLOB traces_sources CONFIGURE_DEPENDS traces/*.cpp)
add_folder(traces ${traces_sources})
target_link_libraries(shmcheck_traces PUBLIC shmcheck_model
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libdw)
