"""Writing a fitted model as an ONNX graph, in double precision.

export      `to_onnx`: a model's inputs, scores and outputs put together
graph       collects nodes, and names their values
inputs      from the graph's inputs to the table of numbers and category codes
pipelines   the same through a pipeline's transformers, which skl2onnx converts
trees       a forest's votes
planes      the decision values and votes of perceptrons and SVMs
answers     from scores to labels, probabilities and values
"""
