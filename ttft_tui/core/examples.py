"""The hosted model that help and messages name. Vendors shut models down, so it is written once."""

HOSTED = "openai:gpt-6.1-terra"
