# Imported targets, one for each way of linking: typereg::portable, typereg::shared and typereg::static.
# Paths are relative to this file, so the installation can move.
if(TARGET typereg::portable)
  return()
endif()

get_filename_component(_typereg_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

function(_typereg_import name kind file)
  add_library(typereg::${name} ${kind} IMPORTED)
  set_target_properties(typereg::${name} PROPERTIES
    IMPORTED_LOCATION "${_typereg_prefix}/lib/${file}"
    INTERFACE_INCLUDE_DIRECTORIES "${_typereg_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

_typereg_import(portable STATIC libtypereg_loader.a @PORTABLE@)
_typereg_import(shared SHARED @SHARED_NAME@ @SHARED@)
_typereg_import(static STATIC libtypereg.a @STATIC@)

# typereg_add_extension(TARGET MODULE_NAME SOURCE...): an extension whose file name suits every CPython.
function(typereg_add_extension target name)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE typereg::portable)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX @SUFFIX@)
endfunction()
