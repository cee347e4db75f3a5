// Singly linked lists whose nodes hold their own links, which the runtime calls chains. Adding a node to a chain
// allocates nothing, and an empty chain is one null pointer, so a call that needs none pays almost nothing for it.
#pragma once
#include "config.h"

namespace CWRAP_HIDDEN cwrap {

// Moves each node for which `matches` is true from one chain to the front of another, which reverses their order.
template <class Node, class Matches>
CWRAP_INLINE void move_nodes(Node*& from, Node*& to, Matches matches, Node* Node::* next = &Node::next) {
  for (Node** link = &from; Node* node = *link;) {
    if (matches(*node)) {
      *link = node->*next;
      node->*next = to;
      to = node;
    } else {
      link = &(node->*next);
    }
  }
}

}  // namespace cwrap
