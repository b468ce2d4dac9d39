"""The fields that we read of StreetLearn's protocol buffers, declared so nothing is compiled."""

from google.protobuf import descriptor_pb2, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"double": _Field.TYPE_DOUBLE, "string": _Field.TYPE_STRING, "bytes": _Field.TYPE_BYTES}
_PACKAGE = "waysay.streetlearn"
_SCHEMA = {
    "Coordinates": [(1, "latitude", "double"), (2, "longitude", "double")],
    "Panorama": [
        (1, "id", "string"),
        (3, "street", "string"),
        (9, "coordinates", "Coordinates"),
        (13, "heading", "double"),
        (16, "jpeg", "bytes"),
    ],
    "Connection": [(1, "id", "string"), (3, "neighbours", "string[]")],
    "Connectivity": [(3, "connections", "Connection[]"), (5, "panoramas", "Panorama[]")],
}


def _describe() -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(name="waysay/streetlearn.proto", package=_PACKAGE)
    for message_name, fields in _SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for number, name, declared in fields:
            kind = declared.removesuffix("[]")
            message.field.add(
                name=name,
                number=number,
                label=_Field.LABEL_OPTIONAL if kind == declared else _Field.LABEL_REPEATED,
                type=_SCALARS.get(kind, _Field.TYPE_MESSAGE),
                type_name=None if kind in _SCALARS else f".{_PACKAGE}.{kind}",
            )
    return file


_classes = message_factory.GetMessages([_describe()])
Panorama = _classes[f"{_PACKAGE}.Panorama"]
Connectivity = _classes[f"{_PACKAGE}.Connectivity"]
