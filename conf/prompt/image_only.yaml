name: image_only
text_layer: false
