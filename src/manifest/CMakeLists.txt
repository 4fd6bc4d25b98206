ebb_library(manifest ebb::value ebb::cel ebb::schema ebb::context fmt::fmt PkgConfig::libfyaml)
ebb_embed(ebb_manifest core_files telo.yaml grammar.yaml)
file(GLOB attributes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} zone_attributes/*.json)
ebb_embed(ebb_manifest zone_attributes ${attributes})
