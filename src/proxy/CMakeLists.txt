ebb_library(proxy ebb::runtime ebb::mcp)
file(GLOB recipes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/recipes/*.yaml)
ebb_embed(ebb_proxy shipped_recipes ${recipes})
ebb_embed(ebb_proxy own_tools own_tools.json)
