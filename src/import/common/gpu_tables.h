// What every driver's importer needs of the GPU tables.
#pragma once

#include <map>
#include <string>

#include "model/trace.h"

namespace stallscope {

class GpuTables {
 public:
  explicit GpuTables(Trace& trace) : trace_(trace) {}

  // Each adds its row the first time that it is asked for.
  uint32_t AdapterOf(const std::string& name);
  GpuQueueId QueueOf(uint32_t adapter, const std::string& name);
  DisplayId DisplayOf(uint32_t adapter, uint32_t number);

  // Infers starts, orders each queue's jobs, and makes names and numbers unique.
  void Finish();

 private:
  void OrderJobs();

  Trace& trace_;
  std::map<std::string, uint32_t> adapters_;
  std::map<std::pair<uint32_t, std::string>, GpuQueueId> queues_;
  std::map<std::pair<uint32_t, uint32_t>, DisplayId> displays_;
};

}  // namespace stallscope
