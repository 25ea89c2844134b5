"""A file's language, from its content alone. numpy and onnxruntime load only with `model`."""
