"""The runtime of one evaluation worker. It needs nothing but the standard library.

engine -- supervisor -- fork --> judge        runs the evaluator
               |                   | the wire
          fork server -- fork --> candidate   runs the untrusted program

At its desk, the supervisor starts further processes for the judge: a runner for each command, the
original program, and the echo that `measure` compares with. It also passes prompts to the engine.
"""
