"""Ai.Image on the three routes below `/images`."""
import email
import email.policy
import unittest

from ebb_models import KEY, ModelTest, as_json

PICTURE = "{ data: !cel \"b'a\\\\r\\\\n\\\\xff'\", mediaType: image/png }"
ONE = as_json({"data": [{"b64_json": "YWJj"}]})


def painter(fields="", model="gpt-image-1"):
    return f"{{ kind: Ai.Image, model: {{ kind: OpenAi.OpenaiImageModel, model: {model}, apiKey: {KEY} }}, {fields} }}"


class Images(ModelTest):
    def form(self):
        request, = self.models.requests
        head = f"content-type: {request['headers']['content-type']}\r\n\r\n".encode()
        parts = email.message_from_bytes(head + request["body"], policy=email.policy.HTTP).iter_parts()
        return request["path"], [(part.get_param("name", header="content-disposition"), part.get_payload(decode=True))
                                 for part in parts]

    def test_a_prompt_gives_pictures_with_their_size_and_cost(self):
        answer = {"data": [{"b64_json": "YWJj", "revised_prompt": "a cat"}],
                  "usage": {"total_tokens": 9, "input_tokens": 1}}
        result = self.outcome(painter("options: { size: 2x3, outputFormat: webp }"), as_json(answer))
        self.assertEqual(result, {
            "images": [{"data": "YWJj", "mediaType": "image/webp", "width": 2, "height": 3}], "finishReason": "stop",
            "text": "a cat", "usage": {"unit": "tokens", "total": 9, "details": {"input_tokens": 1}}})
        self.assertEqual(self.models.requests[0]["path"], "/v1/images/generations")
        self.assertEqual(self.models.bodies,
                         [{"model": "gpt-image-1", "prompt": "hi", "size": "2x3", "output_format": "webp"}])

    def test_a_link_is_fetched_without_the_key(self):
        result = self.outcome(painter("options: { size: auto }", "dall-e-3"),
                              as_json({"data": [{"url": self.models.url + "/file"}]}), (200, "image/jpeg", b"abc"))
        self.assertEqual(result, {"images": [{"data": "YWJj", "mediaType": "image/jpeg"}], "finishReason": "stop"})
        asked, fetched = self.models.requests
        self.assertIn(b'"response_format":"b64_json"', asked["body"])
        self.assertNotIn("authorization", fetched["headers"])

    def test_each_intent_has_its_route_and_its_parts(self):
        model, prompt, data = ("model", b"gpt-image-1"), ("prompt", b"hi"), b"a\r\n\xff"
        for intent, inputs, path, parts in (
                ("edit", f"images: [{PICTURE}, {PICTURE}]", "edits", [prompt, ("image[]", data), ("image[]", data)]),
                ("inpaint", f"images: [{PICTURE}], mask: {PICTURE}", "edits",
                 [prompt, ("image", data), ("mask", data)]),
                ("variation", f"images: [{PICTURE}]", "variations", [("image", data)])):
            self.outcome(painter(f"intent: {intent}"), ONE, inputs=f"{{ prompt: hi, {inputs} }}")
            self.assertEqual(self.form(), (f"/v1/images/{path}", [model, *parts]))

    def test_inputs_that_do_not_suit_the_intent_send_nothing(self):
        broken = PICTURE.replace("image/png", '"image/png\\r\\nx: y"')
        for fields, inputs in (("", ""), ("", f"prompt: hi, images: [{PICTURE}]"), ("", f"prompt: hi, mask: {PICTURE}"),
                               ("intent: edit", "prompt: hi"), ("intent: edit", f"images: [{PICTURE}]"),
                               ("intent: inpaint", f"prompt: hi, images: [{PICTURE}]"),
                               ("intent: edit", f"prompt: hi, images: [{broken}]")):
            self.assertEqual(self.outcome(painter(fields), inputs=f"{{ {inputs} }}")["code"], "ERR_INVALID_INPUT",
                             inputs)
            self.assertEqual(self.models.requests, [])

    def test_the_check_refuses_an_intent_that_the_model_lacks(self):
        resource = painter("intent: style, metadata: { name: styled }")
        self.assertIn("DEPENDENT_SCHEMA_MISMATCH",
                      self.ebb("check", self.write_app("!ref styled", resources=[resource])).stdout)

    def test_only_a_refusal_of_the_content_is_a_result(self):
        refused = self.outcome(painter(),
                               as_json({"error": {"code": "moderation_blocked", "message": "Not that."}}, 400))
        self.assertEqual(refused, {"images": [], "finishReason": "content-filter", "text": "Not that."})
        self.assertEqual(self.outcome(painter(), as_json({"error": {"code": "billing"}}, 400))["code"],
                         "ERR_HTTP_STATUS")
        for answer in ({}, {"data": [{}]}, {"data": [{"b64_json": "*"}]}):
            self.assertEqual(self.outcome(painter(), as_json(answer))["code"], "ERR_OPENAI_RESPONSE")


if __name__ == "__main__":
    unittest.main()
