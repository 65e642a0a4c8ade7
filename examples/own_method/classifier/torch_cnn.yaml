_target_: torch_method.ConvolutionalClassifier
width: 32
