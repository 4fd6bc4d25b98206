// A body of the type multipart/form-data.
#pragma once

#include <string>
#include <string_view>

namespace ebb::modules::ai_openai {

/// A name or a media type that could break out of its header throws ERR_INVALID_INPUT.
class Form {
 public:
  Form();

  void add_text(std::string_view name, std::string_view text);
  void add_file(std::string_view name, std::string_view media_type, std::string_view bytes);

  std::string content_type() const;
  std::string finish() &&;

 private:
  void begin_part(std::string_view name);

  std::string boundary_;
  std::string body_;
};

}  // namespace ebb::modules::ai_openai
