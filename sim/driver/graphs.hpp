#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "driver/regions.hpp"
#include "driver/work.hpp"

namespace warpsim::driver {

struct Edge {
  Handle from = 0;
  /// The kernel at its end may overlap the one at its start.
  bool is_programmatic = false;

  friend bool operator==(const Edge&, const Edge&) = default;
};

struct Node {
  Handle handle = 0;
  Work work;
  std::vector<Edge> edges{};  ///< from what it depends on
  Handle original = 0;        ///< the node that it is a copy of
  bool is_enabled = true;
};

/// Something of the program's, whose destructor runs when the last reference goes.
using UserObject = std::shared_ptr<const HostFunction>;

struct Graph {
  Handle handle = 0;
  /// By handle, and so in the order of their making.
  std::map<Handle, Node> nodes{};
  std::multimap<Handle, UserObject> objects{};

  [[nodiscard]] bool has_memory_nodes() const;
  /// Each node after those that it depends on; nothing if there is a cycle.
  [[nodiscard]] std::optional<std::vector<Node*>> in_order();
};

struct ExecutableGraph {
  static constexpr std::uint64_t kFreesOnLaunch = 1;
  static constexpr std::uint64_t kNodePriorities = 8;

  Handle handle = 0;
  std::shared_ptr<Graph> graph;  ///< a copy
  Handle source = 0;
  std::uint64_t flags = 0;
  std::map<Handle, Handle> copies{};  ///< of the source's nodes
  bool is_uploaded = false;
  SharedEvent last_end{};

  [[nodiscard]] bool frees_on_launch() const { return (flags & kFreesOnLaunch) != 0; }
  [[nodiscard]] bool uses_node_priorities() const { return (flags & kNodePriorities) != 0; }
};

struct UpdateOutcome {
  /// As CUDA numbers them.
  enum class Result : std::uint8_t { Done = 0, TopologyChanged = 2, NodeTypeChanged = 3 };

  Result result = Result::Done;
  Handle node = 0;
};

/// A program's graphs, and the executable ones made of them. Failures are CallFailed.
class Graphs {
 public:
  /// The arguments must outlive this.
  Graphs(HandleSource& handles, Regions& regions, Host& host);

  Graph& create();
  Graph& clone(const Graph& original);
  void destroy(Handle graph);
  Graph& operator[](Handle graph) { return *shared(graph); }
  [[nodiscard]] std::shared_ptr<Graph> shared(Handle graph);
  /// A copy, for a node to hold.
  ChildGraph embed(const Graph& child);

  Node& add_node(Graph& graph, Work work, std::vector<Edge> edges);
  Node& node(Handle handle) { return graph_of(handle).nodes.at(handle); }
  Graph& graph_of(Handle node);
  void destroy_node(Handle handle);
  static void add_edge(Graph& graph, Handle to, Edge edge);

  ExecutableGraph& instantiate(Graph& graph, std::uint64_t flags);
  ExecutableGraph& executable(Handle handle) { return executables_[handle]; }
  void destroy_executable(Handle handle) { executables_.remove(handle); }
  /// Its copy of a node of its source.
  Node& node_in(ExecutableGraph& executable, Handle original);
  /// Takes the work of a graph of the same shape, or changes nothing.
  UpdateOutcome update(Graph& target, const Graph& source);

  std::shared_ptr<GraphMemory> allocate(int gpu, std::uint64_t size, std::vector<int> peers);
  /// Null unless such memory holds the address.
  [[nodiscard]] std::shared_ptr<GraphMemory> memory_at(Address address) const;
  /// Frees what no graph and no launch needs. The GPUs must be idle.
  void release_unused_memory();

  Handle create_object(const HostFunction& destructor, unsigned references);
  /// The program's own references.
  void retain_object(Handle object, unsigned count);
  void release_object(Handle object, unsigned count);
  void give_object(Graph& graph, Handle object, unsigned count, bool moves);

  void clear();

 private:
  struct ObjectEntry {
    Handle handle = 0;
    std::weak_ptr<const HostFunction> object;
    UserObject held;  ///< while the program has references
    std::uint64_t references = 0;
  };

  std::shared_ptr<Graph> make();
  std::shared_ptr<Graph> copy_of(const Graph& original);
  [[nodiscard]] UpdateOutcome compare(const Graph& target, const Graph& source) const;
  void take_work(Graph& target, const Graph& source);

  HandleSource& handles_;
  Regions& regions_;
  Host& host_;
  /// All that exist, and those of them that the program owns.
  std::map<Handle, std::weak_ptr<Graph>> known_;
  std::map<Handle, Graph*> graph_of_node_;
  std::map<Handle, std::shared_ptr<Graph>> owned_;
  HandleTable<ExecutableGraph, Error::InvalidValue> executables_;
  HandleTable<ObjectEntry, Error::InvalidValue> objects_;
  std::map<Address, std::shared_ptr<GraphMemory>> memory_;
};

}  // namespace warpsim::driver
