// libcurl, loaded when it is first wanted: it and the thirty libraries behind it would slow every start.
// Only this folder's sources include this file.
#pragma once

#include <curl/curl.h>

namespace ebb::http {

// clang-format off
#define EBB_LIBCURL_FUNCTIONS(EACH) \
  EACH(easy_cleanup) EACH(easy_getinfo) EACH(easy_init) EACH(easy_pause) \
  EACH(easy_setopt) EACH(easy_strerror) EACH(global_init) EACH(multi_add_handle) \
  EACH(multi_cleanup) EACH(multi_info_read) EACH(multi_init) EACH(multi_remove_handle) \
  EACH(multi_setopt) EACH(multi_socket_action) EACH(slist_append) EACH(slist_free_all)
// clang-format on

/// Each function under its name less `curl_`.
struct Libcurl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define EBB_LIBCURL_MEMBER(name) decltype(&::curl_##name) name;
  EBB_LIBCURL_FUNCTIONS(EBB_LIBCURL_MEMBER)
#undef EBB_LIBCURL_MEMBER
};

/// The first call reads the disk. Throws ERR_HTTP_CLIENT_UNAVAILABLE if the library is not installed.
const Libcurl& curl();

}  // namespace ebb::http
