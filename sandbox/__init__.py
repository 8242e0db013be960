"""The runtime of one evaluation worker. It needs nothing but the standard library.

engine -- supervisor -- fork --> judge        runs the evaluator
               |                   | the wire
          fork server -- fork --> candidate   runs the untrusted program
"""
